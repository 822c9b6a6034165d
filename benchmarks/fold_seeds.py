"""How far the heads by folds move with the random weights that a fold's training starts from."""

from fold_models import effort_option
from presets import by_folds, fold_rows, preset_of
from timing import print_table

SEEDS = range(4)


def main() -> None:
    effort, rows = effort_option(__doc__), []
    for name in ("default", "thorough"):
        for seed in SEEDS:
            folds = by_folds(preset_of(name), effort, seed=seed)
            rows += list(fold_rows(f"{name}, seed {seed}", folds))[-2:]
    title = "rgbd. Targets at 5 false positives: default 330 heads, thorough 370"
    print_table(title, ("", "Heads", "False positives", "Frontal faces"), rows)


if __name__ == "__main__":
    main()
