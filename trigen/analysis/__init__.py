"""What a model says about text: scores, perplexities, comparisons and rankings."""
