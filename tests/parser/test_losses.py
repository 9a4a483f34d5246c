import pytest
import torch

from annotator.parser.modules.architecture import Architecture
from annotator.parser.options import TrainingOptions, TrainingReport
from annotator.parser.training import initialization
from annotator.parser.training.adversarial import compute_perturbation
from annotator.parser.training.dataset import select_training_data
from annotator.parser.training.encoding import EncodedExample
from annotator.parser.training.losses import compute_batch_losses
from tests.parser.toy import make_toy_treebank


def create_untrained_network(**shape):
    torch.manual_seed(0)
    examples = [
        one.example
        for one in select_training_data(make_toy_treebank(8), TrainingOptions(), TrainingReport())
    ]
    return initialization.create_network(Architecture(**shape), examples, None).eval(), examples


def test_perturbed_pass_has_higher_loss():
    network, examples = create_untrained_network()
    losses = []
    for loss in compute_batch_losses(
        network, [EncodedExample.from_example(e, network) for e in examples], 0.3, False, False
    ):
        loss.backward(retain_graph=True)
        losses.append(loss.item())
    plain, pushed = losses
    assert pushed > plain


def test_perturbation_has_equal_norm_per_word_and_skips_root():
    network, examples = create_untrained_network()
    encoder_state = network.encoder.run_lower_layers(network.prepare_input(examples[:1]))
    encoder_state.inputs.retain_grad()
    network.score_first_pass(encoder_state).vectors.square().sum().backward()
    root, *words = compute_perturbation(encoder_state, 0.5)[0].norm(dim=1)
    typical = encoder_state.inputs[0].norm(dim=1).square().mean().sqrt()
    assert root == 0 and torch.allclose(torch.stack(words), 0.5 * typical)


@pytest.mark.parametrize("is_global", [False, True])
def test_only_global_loss_depends_on_transition_score_offset(is_global):
    network, examples = create_untrained_network(globally_normalised=is_global)
    encoded_examples = [EncodedExample.from_example(example, network) for example in examples]
    with torch.no_grad():
        [level] = compute_batch_losses(network, encoded_examples, 0, False, False)
        network.transitions.out[-1].bias += 5
        [raised] = compute_batch_losses(network, encoded_examples, 0, False, False)
    assert bool(raised > level + 1) == is_global
