"""Words from Gemini: screen the texts, ask in several threads, and check each reply."""
