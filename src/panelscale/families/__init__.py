"""How a judgement follows from a predictor: its chances, its log density, and drawing one."""
