"""A rule's `when`, as a tree of comparisons. Python's parser reads it; nothing ever runs it."""

import ast
import operator
from collections.abc import Callable, Iterator
from itertools import pairwise, product
from typing import Any, Literal, NamedTuple

MAX_LENGTH = 2000
MAX_DEPTH = 16
SCORES = "scores"

_Types = frozenset[tuple[type, type]]
_NUMBERS = (int, float)
_ORDERED: _Types = frozenset({*product(_NUMBERS, _NUMBERS), (str, str)})
_ALIKE: _Types = _ORDERED | {(bool, bool)}
_CONTAINING: _Types = frozenset({*product([list], [*_NUMBERS, str, bool]), (str, str)})
_OPERATORS: dict[type, tuple[Callable[[Any, Any], Any], _Types]] = {
    ast.Lt: (operator.lt, _ORDERED),
    ast.LtE: (operator.le, _ORDERED),
    ast.Gt: (operator.gt, _ORDERED),
    ast.GtE: (operator.ge, _ORDERED),
    ast.Eq: (operator.eq, _ALIKE),
    ast.NotEq: (operator.ne, _ALIKE),
}
_WORDS = {"true": True, "false": False}
_NO_NULL = "a rule cannot ask for a missing field, since that makes the whole rule false"
_ALLOWED = "a rule has only fields, numbers, strings, true, false, comparisons, in, and, or and not"


class Field(NamedTuple):
    path: tuple[str, ...]

    @property
    def detector(self) -> str | None:
        return self.path[1] if self.path[0] == SCORES else None


class Comparison(NamedTuple):
    """Each side is a `Field` or a value. `types` holds the pairs that `test` may be given."""

    test: Callable[[Any, Any], Any]
    types: _Types
    left: Any
    right: Any


class Logic(NamedTuple):
    word: Literal["and", "or", "not"]
    parts: tuple["Condition", ...]


Condition = Comparison | Logic


def parse_condition(when: str) -> Condition:
    """Raises ValueError, which says what is wrong."""
    if not 0 < len(when.strip()) <= MAX_LENGTH:
        raise ValueError(f"give a condition of at most {MAX_LENGTH:,} characters")
    try:
        tree = ast.parse(f"({when}\n)", mode="eval")  # in brackets, it may take several lines
        return _condition(tree.body, 0)
    except SyntaxError as error:
        near = (error.text or "")[max((error.offset or 1) - 1, 0) :].strip()[:20]
        where = f"at `{near}`" if near.strip(")") else "at its end"
        raise ValueError(f"cannot be read {where}; write it like a == 1 and b < 2") from None
    except (RecursionError, MemoryError):
        raise ValueError("it is nested too deeply") from None


def fields_of(condition: Condition) -> Iterator[Field]:
    if isinstance(condition, Comparison):
        yield from (side for side in (condition.left, condition.right) if isinstance(side, Field))
    else:
        for part in condition.parts:
            yield from fields_of(part)


def _condition(node: ast.expr, depth: int) -> Condition:
    if depth > MAX_DEPTH:
        raise ValueError(f"it is nested more than {MAX_DEPTH} levels deep")
    match node:
        case ast.BoolOp(word, values):
            parts = tuple(_condition(value, depth + 1) for value in values)
            return Logic("and" if isinstance(word, ast.And) else "or", parts)
        case ast.UnaryOp(ast.Not(), operand):
            return Logic("not", (_condition(operand, depth + 1),))
        case ast.Compare(first, signs, others):
            steps = zip(signs, pairwise([first, *others]), strict=True)
            return Logic("and", tuple(_comparison(node, sign, *sides) for sign, sides in steps))
    return _checked(node, Comparison(operator.eq, _ALIKE, _operand(node), True))


def _comparison(whole: ast.expr, sign: ast.cmpop, left: ast.expr, right: ast.expr) -> Condition:
    if type(sign) in _OPERATORS:
        return _checked(whole, Comparison(*_OPERATORS[type(sign)], _operand(left), _operand(right)))
    if not isinstance(sign, ast.In | ast.NotIn):
        raise _fault(whole, "write == or != in place of `is`")
    if isinstance(right, ast.List | ast.Tuple | ast.Set):
        container, types = _choices(right)
    else:
        container, types = _operand(right), _CONTAINING
    found = _checked(whole, Comparison(operator.contains, types, container, _operand(left)))
    return Logic("not", (found,)) if isinstance(sign, ast.NotIn) else found


def _choices(node: ast.List | ast.Tuple | ast.Set) -> tuple[frozenset[Any], _Types]:
    values = list(map(_operand, node.elts))
    kinds = {second for first, second in _ALIKE if values and first is type(values[0])}
    if not values or not kinds.issuperset(map(type, values)):
        raise _fault(node, "a list holds either numbers or strings in quotes")
    return frozenset(values), frozenset((frozenset, kind) for kind in kinds)


def _operand(node: ast.expr) -> Any:
    match node:
        case ast.Constant(None) | ast.Name("null"):
            raise ValueError(_NO_NULL)
        case ast.Constant(str() | int() | float() as value):
            return value
        case ast.UnaryOp(ast.USub(), ast.Constant(int() | float() as number)):
            return -number
        case ast.Name(word) if word in _WORDS:
            return _WORDS[word]
    path = _path(node)
    if path[0] == SCORES and len(path) != 2:
        raise _fault(node, "name a score such as scores.scam")
    return Field(path)


def _path(node: ast.expr) -> tuple[str, ...]:
    names, inner = list[str](), node
    while isinstance(inner, ast.Attribute) and len(names) < MAX_DEPTH:
        names.append(inner.attr)
        inner = inner.value
    if not isinstance(inner, ast.Name):
        raise _fault(node, _ALLOWED)
    return (inner.id, *reversed(names))


def _checked(node: ast.expr, comparison: Comparison) -> Comparison:
    """Refuses a comparison that no record could satisfy."""
    if not any(fields_of(comparison)):
        raise _fault(node, "it names no field")
    if not any(
        _may_be(comparison.left, left) and _may_be(comparison.right, right)
        for left, right in comparison.types
    ):
        raise _fault(node, "these cannot be compared in this way")
    return comparison


def _may_be(side: Any, kind: type) -> bool:
    if isinstance(side, Field):
        return side.detector is None or kind is float
    return type(side) is kind


def _fault(node: ast.expr, reason: str) -> ValueError:
    return ValueError(f"`{ast.unparse(node)[:60]}`: {reason}")
