"""Who is trained on what, for how long, and which points are scored."""

from dataclasses import dataclass, replace

from qiskit_paraqnn.published import PAPER_SETTINGS

REGIMES = {"rabi": "Rabi", "lindblad": "Lindblad", "mixed": "Mixed"}
MODELS = {
    "forest": "Random forest",
    "xgboost": "XGBoost",
    "pinn-incomplete": "PINN, incomplete",
    "pinn-known": "PINN, known",
    "gan": "GAN",
    "published": "Published ParaQNN",
    "pinn-fair": "PINN, known, fair form",
    "curve-fit": "Standard curve fit",
    "default": "Default ParaQNN",
}
NETWORKS = ("pinn-incomplete", "pinn-known", "gan", "published", "pinn-fair")
PAPER_MODELS = ("forest", "xgboost", "pinn-incomplete", "pinn-known", "gan", "published")
PAPER_ERRORS = {
    regime: dict(zip(PAPER_MODELS, errors, strict=True))
    for regime, errors in {
        "rabi": (1.5e-2, 4.9e-2, 1.5e-2, 2.6e-1, 4.2e-2, 1.9e-4),
        "lindblad": (2.8e-2, 3.0e-2, 9.4e-2, 3.0e-1, 2.9e-2, 4.9e-7),
        "mixed": (4.4e-3, 4.4e-3, 1.5e-2, 2.5e-1, 8.7e-2, 7.7e-6),
    }.items()
}
PAPER_SEEDS = (42, 43, 44, 45, 46)


@dataclass(frozen=True)
class Column:
    """One way to compare the models. A split is "random" or "tail" (the last 20%)."""

    title: str
    clean: bool
    scored: str
    paraqnn_split: str


COLUMNS = {
    "a": Column("as published", clean=True, scored="tail", paraqnn_split="random"),
    "b": Column("clean, first 80%", clean=True, scored="tail", paraqnn_split="tail"),
    "c": Column("measured, random split", clean=False, scored="random", paraqnn_split="random"),
    "d": Column("measured, first 80%", clean=False, scored="tail", paraqnn_split="tail"),
}


@dataclass(frozen=True)
class Run:
    """One training. Cells that would repeat a training share it.

    Attributes:
        epochs: 0 for a model that has none.
        sample: Points in each step of a PINN or the GAN; 0 for all of them, and for other models.
    """

    model: str
    clean: bool
    split: str
    seed: int
    epochs: int
    sample: int

    @property
    def name(self) -> str:
        target = "clean" if self.clean else "measured"
        return f"{self.model}_{target}_{self.split}_s{self.seed}_e{self.epochs}_n{self.sample}"


@dataclass(frozen=True)
class Effort:
    """How much work a benchmark does.

    Attributes:
        stride: Only every `stride`-th point of the data is used.
        most_epochs: The limit in column a.
        most_epochs_elsewhere: The limit in the other columns, by regime.
        rabi_seeds: How many seeds Rabi gets in column a. Every other cell gets one.
        sample: Points in each step of a PINN or the GAN; 0 for all of them.
    """

    stride: int = 1
    most_epochs: int = 4000
    most_epochs_elsewhere: tuple[int, int, int] = (1500, 600, 500)
    rabi_seeds: int = 5
    sample: int = 1024

    def epochs(self, regime: str, column: str) -> int:
        elsewhere = dict(zip(REGIMES, self.most_epochs_elsewhere, strict=True))[regime]
        return min(PAPER_SETTINGS[regime].epochs, self.most_epochs if column == "a" else elsewhere)

    def seeds(self, regime: str, column: str) -> tuple[int, ...]:
        return PAPER_SEEDS[: self.rabi_seeds if (regime, column) == ("rabi", "a") else 1]

    def runs(self, regime: str, column: str, model: str) -> list[Run]:
        """Return the trainings whose errors one cell averages."""
        rules = COLUMNS[column]
        run = Run(
            model,
            clean=rules.clean,
            split=rules.paraqnn_split if model in ("published", "default") else rules.scored,
            seed=0,
            epochs=self.epochs(regime, column) if model in NETWORKS else 0,
            sample=self.sample if model in NETWORKS and model != "published" else 0,
        )
        return [replace(run, seed=seed) for seed in self.seeds(regime, column)]


EFFORTS = {
    "full": Effort(),
    "quick": Effort(10, 200, (200, 200, 200), rabi_seeds=1, sample=512),
    "smoke": Effort(100, 2, (2, 2, 2), rabi_seeds=1, sample=64),
}
