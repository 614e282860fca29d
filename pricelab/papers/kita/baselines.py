"""The second paper's rivals, each at its order of least AIC."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from pricelab.errors import InputError, one_of
from pricelab.papers.kita.ar_arch import ArArch, fit_arch_orders
from pricelab.papers.kita.arma import Arma, fit_arma_orders

FAMILIES = ("AR", "MA", "ARMA", "ARCH")
_MAX_ORDER = 10
_LEADERS, _OTHERS = 4, 2
type _Fits = dict[str, dict[tuple[int, ...], Arma | ArArch]]


@dataclass(frozen=True)
class NoChange:
    """Tomorrow's price is today's: the rival that the paper leaves out."""

    def predict(self, returns: ArrayLike) -> np.ndarray:
        return np.zeros(np.shape(returns))


@dataclass(frozen=True, eq=False)
class Baselines:
    """Every fit of each family, by order."""

    fits: _Fits
    idle: dict[tuple[str, tuple[int, ...]], float] = field(default_factory=dict)  # fits of earlier days
    _best: dict[str, Arma | ArArch] = field(default_factory=dict, repr=False)

    def best(self, family: str) -> Arma | ArArch:
        if one_of(family, self.fits, "The family") not in self._best:
            current = [fit for order, fit in self.fits[family].items() if (family, order) not in self.idle]
            if not (best := next((fit for fit in sorted(current, key=lambda fit: fit.aic) if fit.usable), None)):
                raise InputError(f"No {family} model of these returns both converges and is stationary.")
            self._best[family] = best
        return self._best[family]

    def carried_on(self, returns: ArrayLike, turn: int) -> Baselines:
        """For nearly the same days. AR, MA and the leading orders of the rest are fitted again, from where they were.

        So are a few others, which change with `turn`. The rest keep their distance from the leader.
        """
        picked = {}
        for family, fits in self.fits.items():
            ranked = sorted(fits, key=lambda order: self.behind(family, order))
            leaders = _LEADERS if len(fits) > _MAX_ORDER else _MAX_ORDER
            others = [list(fits)[(turn * _OTHERS + n) * 37 % len(fits)] for n in range(_OTHERS)]  # 37 visits them all
            picked[family] = [fits[order] for order in sorted({*ranked[:leaders], *others})]
        fresh = _fit(returns, tuple(picked), [fit for fits in picked.values() for fit in fits])
        idle = {(name, order): self.behind(name, order) for name, fits in self.fits.items() for order in fits}
        idle = {(name, order): gap for (name, order), gap in idle.items() if order not in fresh[name]}
        return Baselines({name: fits | fresh[name] for name, fits in self.fits.items()}, idle)

    def behind(self, family: str, order: tuple[int, ...]) -> float:
        """How far its AIC was above the family's least, when it was last fitted."""
        if (family, order) in self.idle:
            return self.idle[family, order]
        fit = self.fits[family][order]
        return fit.aic - self.best(family).aic if fit.usable else np.inf

    def chosen(self) -> dict[str, Arma | ArArch]:
        return {family: self.best(family) for family in self.fits}


def fit_baselines(returns: ArrayLike, families: tuple[str, ...] = FAMILIES) -> Baselines:
    """AR, MA, ARMA and ARCH of orders 1 to 10, all on the same percent returns.

    >>> helpers.fit_baselines(helpers.log_returns("sp500"), ("AR",)).best("AR").order
    [7]
    """
    return Baselines(_fit(returns, families))


def _fit(returns: ArrayLike, families: tuple[str, ...], earlier: list[Arma | ArArch] | None = None) -> _Fits:
    fits: _Fits = {one_of(name, FAMILIES, "A family"): {} for name in families}
    if set(families) - {"ARCH"}:
        max_q = _MAX_ORDER if {"MA", "ARMA"} & set(families) else 0
        linear = [fit for fit in earlier if isinstance(fit, Arma)] if earlier else None
        for (p, q), fit in fit_arma_orders(returns, _MAX_ORDER, max_q, linear).items():
            if (family := "AR" * bool(p) + "MA" * bool(q)) in fits:
                fits[family][tuple(fit.order)] = fit
    if "ARCH" in families:
        with_arch = [fit for fit in earlier if isinstance(fit, ArArch)] if earlier else None
        fits["ARCH"].update(fit_arch_orders(returns, _MAX_ORDER, _MAX_ORDER, with_arch).items())
    return fits
