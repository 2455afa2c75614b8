"""Text in and out: translations, amounts, assets and terminal escapes."""
