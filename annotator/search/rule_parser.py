"""Parses a graph rewriting system (https://grew.fr/doc/grs/): rules, packages and strategies."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from annotator.runtime.errors import InputError
from annotator.search.commands import Command, CommandParser
from annotator.search.lexer import PatternError, Token, TokenStream
from annotator.search.lexicons import (
    DECLARATION_KEYWORDS,
    Lexicon,
    read_inline_lexicons,
    skip_inline_lexicons,
)
from annotator.search.request import Request
from annotator.search.request_parser import RequestParser

DEFAULT_STRATEGY = "main"
MAX_NESTING_DEPTH = 50
COMMANDS_BLOCK = re.compile(r"\bcommands\s*\{")

_RULE_SYNTAX = re.compile(r'\b(commands|strat\s+\S+)\s*\{|^\s*(import|include)\s+"', re.MULTILINE)
# The required operand count of each operator; None allows any.
_OPERATORS = {"Pick": 1, "Iter": 1, "Onf": 1, "Try": 1, "If": 3, "Alt": None, "Seq": None}


@dataclass(frozen=True, eq=False)
class Rule:
    name: str
    request: Request
    commands: tuple[Command, ...]


@dataclass(frozen=True)
class Strategy:
    """An operator with its operands, or for the operator "", one application of any of `rules`."""

    operator: str
    operands: tuple[Strategy, ...] = ()
    rules: tuple[Rule, ...] = ()


@dataclass(frozen=True)
class RuleSystem:
    rules: tuple[Rule, ...]
    """The rules that can apply, in declaration order."""
    strategy: Strategy | None = None
    """None applies each rule in turn, once per match."""
    is_enhanced: bool = False


@dataclass(frozen=True)
class _Expression:
    """A strategy as written: an operator with operands, or a dotted name without any."""

    text: str
    operands: tuple[_Expression, ...] | None = None


@dataclass(eq=False)
class _Package:
    parent: _Package | None = None
    members: dict[str, Rule | _Expression | _Package] = field(default_factory=dict)

    def iter_rules(self) -> Iterator[Rule]:
        for member in self.members.values():
            if isinstance(member, Rule):
                yield member
            elif isinstance(member, _Package):
                yield from member.iter_rules()


def has_rule_syntax(text: str) -> bool:
    return bool(_RULE_SYNTAX.search(text))


def parse_rules(text: str, strategy: str | None = None, directory: Path = Path()) -> RuleSystem:
    """Parse declarations, or bare `pattern {…} commands {…}` rules.

    `strategy` is a name or an expression, and defaults to `main` if that is declared. The paths
    of included files and lexicons are relative to `directory`.
    """
    root = _Package()
    _parse_declarations(TokenStream(text), root, directory, until="", depth=0)
    declared = [name for name, member in root.members.items() if isinstance(member, _Expression)]
    if strategy is None and declared:
        if DEFAULT_STRATEGY not in declared and len(declared) > 1:
            raise InputError(
                f"no strategy is called {DEFAULT_STRATEGY}; select one of {', '.join(declared)}"
            )
        strategy = DEFAULT_STRATEGY if DEFAULT_STRATEGY in declared else declared[0]
    resolved, rules = None, tuple(root.iter_rules())
    if strategy is not None:
        tokens = TokenStream(strategy)
        try:
            expression = _parse_strategy(tokens, depth=0)
            if not tokens.is_finished:
                raise tokens.make_error("expected the end of the strategy")
        except PatternError as error:
            raise InputError(f"strategy “{strategy}”, {error}") from error
        resolved = _resolve_strategy(expression, root, ())
        rules = tuple(dict.fromkeys(_iter_strategy_rules(resolved)))
    elif not rules:
        raise InputError("expected at least one rule, such as pattern { … } commands { … }")
    is_enhanced = any(rule.request.is_enhanced for rule in rules)
    return RuleSystem(rules, resolved, is_enhanced)


def read_source_file(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(error.strerror or "cannot be read", path) from error
    except UnicodeDecodeError as error:
        raise InputError("the file is not UTF-8; save it as UTF-8", path) from error


def _parse_declarations(
    tokens: TokenStream, package: _Package, directory: Path, until: str, depth: int
) -> None:
    if depth > MAX_NESTING_DEPTH:
        raise InputError(f"packages and files are nested more than {MAX_NESTING_DEPTH} deep")
    while not tokens.skip_token(until):
        if tokens.is_at("features", "labels", "module", "sequences"):
            raise tokens.make_error("this declaration was removed from Grew and is not supported")
        if not tokens.is_at(*DECLARATION_KEYWORDS) and not until:
            package.members[f"#{len(package.members)}"] = _parse_rule(tokens, "", {})
            continue
        keyword = tokens.expect_token(*DECLARATION_KEYWORDS).text
        if keyword in ("import", "include"):
            _parse_external_file(tokens, keyword, package, directory, depth)
            continue
        name = tokens.expect_name(f"the name of the {keyword}")
        lexicons = _parse_lexicon_files(tokens, directory) if keyword == "rule" else {}
        tokens.expect_token("{")
        if keyword == "package":
            child = _Package(package)
            _declare_member(tokens, package, name, child)
            _parse_declarations(tokens, child, directory, until="}", depth=depth + 1)
            continue
        is_rule = keyword == "rule"
        member = _parse_rule(tokens, name.text, lexicons) if is_rule else _parse_strategy(tokens, 0)
        _declare_member(tokens, package, name, member)
        tokens.expect_token("}")
        skip_inline_lexicons(tokens)


def _declare_member(
    tokens: TokenStream, package: _Package, name: Token, member: Rule | _Expression | _Package
) -> None:
    if package.members.setdefault(name.text, member) is not member:
        raise tokens.make_error(f"{name.text} is declared twice in one package", name)


def _parse_external_file(
    tokens: TokenStream, keyword: str, package: _Package, directory: Path, depth: int
) -> None:
    name = tokens.expect_kind("string", "a file name in quotes")
    tokens.skip_token(";")
    path, target = directory / name.value, package
    if keyword == "import":
        target = _Package(package)
        _declare_member(tokens, package, name._replace(text=path.stem), target)
    try:
        _parse_declarations(TokenStream(read_source_file(path)), target, path.parent, "", depth + 1)
    except PatternError as error:
        raise InputError(str(error), path) from error


def _parse_lexicon_files(tokens: TokenStream, directory: Path) -> dict[str, Lexicon]:
    """Parse `(name from "file", …)` if it comes next."""
    lexicons = {}
    is_continued = tokens.skip_token("(")
    while is_continued:
        name = tokens.expect_name("the name of a lexicon").text
        tokens.expect_token("from")
        path = directory / tokens.expect_kind("string", "a file name in quotes").value
        text = read_source_file(path)
        try:
            lexicons[name] = Lexicon(text)
        except InputError as error:
            raise InputError(str(error), path) from error
        is_continued = tokens.expect_token(",", ")").text == ","
    return lexicons


def _parse_rule(tokens: TokenStream, name: str, lexicons: dict[str, Lexicon]) -> Rule:
    parser = RequestParser(tokens, lexicons | read_inline_lexicons(tokens))
    request = Request(()) if tokens.is_at("commands") else parser.parse_blocks()
    commands = CommandParser(parser, request).parse_commands()
    skip_inline_lexicons(tokens)
    return Rule(name, replace(request, is_enhanced=parser.is_enhanced), commands)


def _parse_strategy(tokens: TokenStream, depth: int) -> _Expression:
    if depth > MAX_NESTING_DEPTH:
        raise tokens.make_error(f"the strategy is nested more than {MAX_NESTING_DEPTH} deep")
    token = tokens.expect_name("a strategy such as Onf(my_rule)")
    if token.text == "Empty":
        return _Expression("Seq", ())
    if token.text not in _OPERATORS:
        name = token.text
        while tokens.skip_token("."):
            name += "." + tokens.expect_name("a member of the package").text
        return _Expression(name)
    tokens.expect_token("(")
    operands = []
    while not tokens.skip_token(")"):
        operands.append(_parse_strategy(tokens, depth + 1))
        if not tokens.is_at(")"):
            tokens.expect_token(",", ")")
    expected = _OPERATORS[token.text]
    if expected not in (None, len(operands)):
        raise tokens.make_error(f"expected {expected} operands, got {len(operands)}", token)
    return _Expression(token.text, tuple(operands))


def _resolve_strategy(
    expression: _Expression, package: _Package, callers: tuple[int, ...]
) -> Strategy:
    if expression.operands is not None:
        operands = (_resolve_strategy(each, package, callers) for each in expression.operands)
        return Strategy(expression.text, tuple(operands))
    owner, member = _find_member(expression.text, package)
    if isinstance(member, Rule):
        return Strategy("", rules=(member,))
    if isinstance(member, _Package):  # Its subpackages are excluded.
        return Strategy("", rules=tuple(m for m in member.members.values() if isinstance(m, Rule)))
    if id(member) in callers:
        raise InputError(f"the recursive strategy {expression.text} is not supported; use Onf")
    return _resolve_strategy(member, owner, (*callers, id(member)))


def _find_member(name: str, scope: _Package) -> tuple[_Package, Rule | _Expression | _Package]:
    """Look up the dotted `name` in `scope`, then in each enclosing package."""
    *path, last = name.split(".")
    owner: object = scope
    for part in path:
        owner = owner.members.get(part) if isinstance(owner, _Package) else None
    if isinstance(owner, _Package) and last in owner.members:
        return owner, owner.members[last]
    if scope.parent is None:
        raise InputError(f"no rule, package or strategy is called {name}")
    return _find_member(name, scope.parent)


def _iter_strategy_rules(strategy: Strategy) -> Iterator[Rule]:
    yield from strategy.rules
    for operand in strategy.operands:
        yield from _iter_strategy_rules(operand)
