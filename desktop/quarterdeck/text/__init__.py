"""Text in and out: translations, amounts, assets, decoding and terminal escapes."""
