"""The modified Kneser-Ney baseline, on KenLM."""
