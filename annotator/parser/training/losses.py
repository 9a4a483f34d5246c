"""The training losses."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor

from annotator.parser.decoding.beam import SearchResult
from annotator.parser.decoding.transition_prior import TransitionPrior
from annotator.parser.decoding.trees import search_transitions
from annotator.parser.modules.arc_scorers import MASKED_SCORE
from annotator.parser.modules.batch import Cells, EncoderState, stack_cells, sum_cross_entropy
from annotator.parser.modules.constraint_encoder import FirstPassOutput, select_pinned_sentences
from annotator.parser.modules.network import Network
from annotator.parser.modules.scores import Scores
from annotator.parser.training.adversarial import compute_perturbation
from annotator.parser.training.encoding import Derivation, EncodedExample
from annotator.parser.training.simulated_corrections import simulate_pins
from annotator.parser.transitions.system import NONE, decode_action
from annotator.parser.vocabulary import UNKNOWN

TAG_WEIGHT = 0.5
TRANSITION_WEIGHT = 0.5
LEVEL_WEIGHT = 0.2
TRAINING_BEAM_WIDTH = 8


def compute_batch_losses(
    network: Network,
    batch: Sequence[EncodedExample],
    perturbation: float,
    on_beam: bool,
    with_pins: bool,
) -> Iterator[Tensor]:
    """Yield summed losses. Each must be back-propagated before the next is requested.

    Pins are simulated on the perturbed pass, which makes more errors to correct.
    """
    gold = stack_cells([encoded.cells for encoded in batch], network.device)
    inputs = network.prepare_input([encoded.example for encoded in batch], is_training=True)
    state = network.encoder.run_lower_layers(inputs)
    weight = 0.5 if perturbation else 1.0
    if perturbation:
        state.inputs.retain_grad()
        scores = network.score_first_pass(state)
        yield weight * _compute_parsing_loss(network, scores, batch, gold, on_beam)
        state = network.encoder.run_lower_layers(inputs, compute_perturbation(state, perturbation))
    scores = network.score_first_pass(state)
    loss = _compute_parsing_loss(network, scores, batch, gold, on_beam and not perturbation)
    if with_pins:
        yield weight * loss + _compute_second_pass_loss(network, state, scores, batch, gold)
    else:
        yield weight * loss


def compute_cell_loss(network: Network, scores: Scores, gold: Cells, targets: Cells) -> Tensor:
    """Return the cross-entropy of `targets`, with labels scored for the heads in `gold`."""
    heads = scores.complete_heads(gold)
    loss = sum_cross_entropy(scores.arcs, targets["head"])
    loss = loss + sum_cross_entropy(network.labels(scores.vectors, heads), targets["deprel"])
    for column, tags in scores.tags.items():
        loss = loss + TAG_WEIGHT * sum_cross_entropy(tags, targets[column])
    return loss


def run_second_pass(
    network: Network,
    state: EncoderState,
    first_pass: FirstPassOutput,
    gold: Cells,
    rows: Tensor,
    pins: Cells,
) -> tuple[Scores, Tensor]:
    """Return the scores of `rows` under their `pins`, and the loss of their unpinned cells."""
    scores = network.score_with_constraints(
        state.select_rows(rows), first_pass.select_rows(rows), pins
    )
    gold = {column: cells[rows] for column, cells in gold.items()}
    unpinned = {c: gold[c].masked_fill(cells != UNKNOWN, UNKNOWN) for c, cells in pins.items()}
    return scores, compute_cell_loss(network, scores, gold, gold | unpinned)


def _compute_parsing_loss(
    network: Network, scores: Scores, batch: Sequence[EncodedExample], gold: Cells, on_beam: bool
) -> Tensor:
    loss = compute_cell_loss(network, scores, gold, gold)
    if network.transitions:
        loss = loss + TRANSITION_WEIGHT * _compute_local_loss(network, scores, batch)
    return loss + _compute_global_loss(network, scores, batch) if on_beam else loss


def _compute_second_pass_loss(
    network: Network,
    state: EncoderState,
    scores: Scores,
    batch: Sequence[EncodedExample],
    gold: Cells,
) -> Tensor | float:
    """Return the loss of parsing again around simulated corrections of `scores`."""
    first_pass = network.summarize_first_pass(scores)
    rows, pins = select_pinned_sentences(simulate_pins(first_pass, gold))
    if not len(rows):
        return 0.0
    second, loss = run_second_pass(network, state, first_pass, gold, rows, pins)
    if network.transitions and not network.transitions.labelled:
        pinned = [batch[row] for row in rows.tolist()]
        loss = loss + TRANSITION_WEIGHT * _compute_local_loss(network, second, pinned)
    return loss


def _compute_local_loss(
    network: Network, scores: Scores, batch: Sequence[EncodedExample]
) -> Tensor:
    """Return the cross-entropy of each oracle action among the legal ones.

    A global model sums raw scores, whose offset at each step this loss leaves free. A penalty
    keeps them near log-probabilities, so that training on the beam starts from a sound search.
    """
    paths = [(row, encoded.derivation) for row, encoded in enumerate(batch)]
    steps, actions = _score_steps(network, scores, paths)
    loss = sum_cross_entropy(steps, actions)
    if network.architecture.globally_normalised:
        loss = loss + LEVEL_WEIGHT * steps.logsumexp(1).square().sum()
    return loss


def _compute_global_loss(
    network: Network, scores: Scores, batch: Sequence[EncodedExample]
) -> Tensor:
    """Return the loss of the oracle's path among the paths on the beam (Andor et al. 2016)."""
    lengths = [len(encoded.example.forms) for encoded in batch]
    with torch.no_grad():
        prior = TransitionPrior.make_uniform(lengths)
        score_actions = network.prepare_transitions(scores)
        search = search_transitions(network, score_actions, lengths, TRAINING_BEAM_WIDTH, prior)
    groups = [
        _get_competing_paths(search, row, encoded.derivation.actions.tolist())
        for row, encoded in enumerate(batch)
    ]
    paths = [
        (row, Derivation.from_actions(lengths[row], path))
        for row, group in enumerate(groups)
        for path in group
    ]
    steps, actions = _score_steps(network, scores, paths)
    action_scores = steps.gather(1, actions[:, None])[:, 0]
    owners = torch.repeat_interleave(actions.new_tensor([len(d.actions) for _, d in paths]))
    totals = action_scores.new_zeros(len(paths)).index_add(0, owners, action_scores)
    grouped = torch.split(totals, [len(group) for group in groups])
    return torch.stack([group.logsumexp(0) - group[0] for group in grouped]).sum()


def _get_competing_paths(search: SearchResult, row: int, gold: list[int]) -> list[list[int]]:
    """Return the oracle's path and the beam's others, up to the step at which it left the beam."""
    if not gold:
        return [gold]
    rank, count = 0, 0
    for count, step in enumerate(search.steps, 1):
        expected = (rank, gold[count - 1] if count <= len(gold) else NONE)
        beam = list(zip(step.parents[row].tolist(), step.actions[row].tolist(), strict=True))
        rank = beam.index(expected) if expected in beam else NONE
        if rank == NONE:
            break
    ranks = np.flatnonzero(search.steps[count - 1].parents[row] != NONE).tolist()
    return [gold[:count], *(search.get_actions(row, r, count) for r in ranks if r != rank)]


def _score_steps(
    network: Network, scores: Scores, paths: Sequence[tuple[int, Derivation]]
) -> tuple[Tensor, Tensor]:
    """Return the scores [M, actions] and the actions [M] at all steps of `paths`."""
    sentences = [np.full(len(path.actions), row) for row, path in paths]
    rows, actions, slots, legal = (
        torch.from_numpy(np.concatenate(parts)).to(network.device, torch.long)
        for parts in (sentences, *zip(*(path for _, path in paths), strict=True))
    )
    steps = network.prepare_transitions(scores)(rows, slots)
    moves = [decode_action(action)[0] for action in range(steps.shape[1])]
    return steps.masked_fill(legal[:, moves] == 0, MASKED_SCORE), actions
