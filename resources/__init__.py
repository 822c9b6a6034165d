"""Trained models with their cards, presets and icons."""

from pathlib import Path

MODELS = Path(__file__).parent / "models"
PRESETS = Path(__file__).parent / "presets"
ICONS = Path(__file__).parent / "icons"
