"""Prompt files: JSON, JSONL, YAML, TOML, notebooks and templates, with positions."""
