"""Evaluate one LaTeX or plain-text expression. No text ever reaches sympy's own parsers."""

import re
import threading
import zlib
from collections.abc import Hashable
from fractions import Fraction

from faithscale.answers import arithmetic
from faithscale.answers.arithmetic import Value, add, divide, exact, multiply, power

MAX_DEPTH = 24
MAX_TOKENS = 300

_NAMES = "|".join(sorted({*arithmetic.FUNCTIONS, "sqrt", "pi"}, key=lambda n: (-len(n), n)))
_NUMBER = re.compile(r"\d+\.?\d*|\.\d+")
_TOKEN = re.compile(rf"{_NUMBER.pattern}|\\[a-zA-Z]+|{_NAMES}|\*\*|\S")
_SYNONYMS = {"cdot": "*", "times": "*", "div": "/", "**": "^", "dbinom": "binom", "tbinom": "binom"}
_SYNONYMS |= {"lvert": "|", "rvert": "|", "vert": "|"}
_GREEK = re.compile(
    "alpha|beta|gamma|delta|(?:var)?(?:epsilon|phi)|theta|lambda|mu|rho|sigma|tau|psi|omega|ell"
)
_CLOSERS = {"(": ")", "{": "}", "[": "]", "|": "|", "lfloor": "rfloor", "lceil": "rceil"}
_NO_FACTOR = frozenset(("", "+", "-", "*", "/", *_CLOSERS.values())) - {"|"}
_MIXED = re.compile(
    r"(?<![\d.^_])(\d+)(?: ?\\frac ?(?:\{(\d+)\}|(\d)) ?(?:\{(\d+)\}|(\d))| (\d+)/(\d+))"
)
_RECURRING = re.compile(r"(\d*)\.(\d*)\\(?:overline|bar)\{?(\d+)\}?")
_SCIENTIFIC = re.compile(r"(?<=\d)[eE](-?\d+)$")
# Variables take values of these sizes, so that |x - 5| differs from both x - 5 and 5 - x.
_SIZES = (Fraction(1, 2), Fraction(-11), Fraction(23), Fraction(3))
# sympy's numerics keep their precision in a global.
_LOCK = threading.Lock()


def values_of(expression: str, up_to_a_factor: bool = False) -> Hashable | None:
    """Return a key for the expression's value, or values at fixed points; None if it has none."""
    expression = _SCIENTIFIC.sub(r"*10^{\1}", _RECURRING.sub(_recurring, expression))
    expression = _MIXED.sub(lambda m: "({}+{}/{})".format(*filter(None, m.groups())), expression)
    words = (token.removeprefix("\\") for token in _TOKEN.findall(expression))
    tokens = [_SYNONYMS.get(word, word) for word in words]
    if len(tokens) > MAX_TOKENS:
        return None
    try:
        with _LOCK:
            first = _Evaluation(tokens, 0)
            values = [first.whole()]
            if first.has_variables:
                values += [_Evaluation(tokens, point).whole() for point in range(1, len(_SIZES))]
            if up_to_a_factor:
                if not first.has_variables:
                    return None
                values = [divide(value, values[0]) for value in values]
            keys = tuple(map(arithmetic.fingerprint, values))
    except (ArithmeticError, ValueError):
        return None
    return keys[0] if len(set(keys)) == 1 else ("function", keys)


def _recurring(decimal: re.Match[str]) -> str:
    whole, fixed, period = decimal.groups()
    return f"({whole or 0}.{fixed}+{period}/{'9' * len(period)}{'0' * len(fixed)})"


class _Evaluation:
    """A recursive descent over the tokens, with the variables at one of the fixed points."""

    def __init__(self, tokens: list[str], point: int) -> None:
        self.tokens = tokens[::-1]
        self.point = point
        self.open: list[str] = []
        self.depth = 0
        self.has_variables = False

    def whole(self) -> Value:
        value = self.sum()
        if self.tokens:
            raise ValueError("text is left over")
        return value

    def peek(self) -> str:
        return self.tokens[-1] if self.tokens else ""

    def take(self, token: str) -> bool:
        return self.peek() == token and bool(self.tokens.pop())

    def sum(self) -> Value:
        value = self.product()
        while self.peek() in ("+", "-"):
            value = add(value, self.product())
        return value

    def product(self) -> Value:
        value = self.signed()
        while True:
            if self.take("/"):
                value = divide(value, self.signed())
            elif self.take("*") or self.factor_follows():
                value = multiply(value, self.signed())
            else:
                return value

    def factor_follows(self) -> bool:
        token = self.peek()
        return token not in _NO_FACTOR and not (token == "|" and self.open[-1:] == ["|"])

    def sign(self) -> int:
        sign = 1
        while self.peek() in ("+", "-"):
            sign *= -1 if self.tokens.pop() == "-" else 1
        return sign

    def signed(self) -> Value:
        sign = self.sign()
        if sum(bool(_NUMBER.fullmatch(token)) for token in self.tokens[-2:]) == 2:
            raise ValueError("numbers side by side are no product")
        value = self.atom()
        if self.take("!"):
            value = arithmetic.factorial(value)
        exponents = []
        while self.take("^"):
            exponents.append(self.sign() * self.atom())
        while len(exponents) > 1:
            top = exponents.pop()
            exponents[-1] = power(exponents[-1], top)
        return sign * (power(value, exponents[0]) if exponents else value)

    def argument(self) -> Value:
        r"""Read an argument of a command, where `\frac12` has two."""
        if (digits := self.peek()).isdigit() and len(digits) > 1:
            self.tokens[-1:] = [digits[1:], digits[0]]
        return self.atom()

    def atom(self) -> Value:
        self.depth += 1
        if self.depth > MAX_DEPTH or not self.tokens:
            raise ValueError("too deep, or incomplete")
        value = self.meaning(self.tokens.pop())
        self.depth -= 1
        return value

    def meaning(self, token: str) -> Value:
        if _NUMBER.fullmatch(token):
            return exact(Fraction(token))
        if token in _CLOSERS:
            return self.group(token)
        if token == "frac":
            return divide(self.argument(), self.argument())
        if token == "binom":
            n, k = self.argument(), self.argument()
            ways = divide(arithmetic.factorial(n), arithmetic.factorial(k))
            return divide(ways, arithmetic.factorial(n - k))
        if token == "sqrt":
            degree = self.atom() if self.peek() == "[" else exact(2)
            return power(self.atom(), divide(exact(1), degree))
        if token in arithmetic.FUNCTIONS:
            return self.function(token)
        if token in arithmetic.CONSTANTS and self.peek() != "_":
            return arithmetic.CONSTANTS[token]
        if (len(token) == 1 and token.isalpha()) or _GREEK.fullmatch(token):
            return self.variable(token)
        raise ValueError(f"unknown token {token}")

    def group(self, opener: str) -> Value:
        self.open.append(opener)
        value = self.sum()
        if not self.take(_CLOSERS[self.open.pop()]):
            raise ValueError("unclosed bracket")
        if opener in ("lfloor", "lceil"):
            if self.has_variables:
                raise ValueError("a few points cannot tell step functions apart")
            return arithmetic.floor(value) if opener == "lfloor" else -arithmetic.floor(-value)
        return arithmetic.absolute(value) if opener == "|" else value

    def function(self, name: str) -> Value:
        base = self.argument() if name == "log" and self.take("_") else None
        exponent = self.argument() if self.take("^") else exact(1)
        if exponent == -1 and f"arc{name}" in arithmetic.FUNCTIONS:
            name, exponent = f"arc{name}", exact(1)
        if self.peek() in ("(", "{"):
            argument = self.atom()
        else:
            argument = self.signed()
            while self.factor_follows() and self.peek() not in arithmetic.FUNCTIONS:
                argument = multiply(argument, self.signed())
        value = arithmetic.apply(name, argument)
        if base is not None:
            value = divide(value, arithmetic.apply("log", base))
        return value if exponent == 1 else power(value, exponent)

    def variable(self, name: str) -> Value:
        if self.take("_"):
            name += f"_{arithmetic.fingerprint(self.argument())}"
        self.has_variables = True
        draw = zlib.crc32(f"{name} {self.point}".encode()) ** 3 % 1_000_003
        # The last two points give neighbouring letters opposite signs, so |xy| differs from xy.
        flipped = self.point > 1 and sum(map(ord, name)) >> (self.point - 2) & 1
        return exact(_SIZES[self.point] * (1 + Fraction(draw, 1_000_003)) * (-1 if flipped else 1))
