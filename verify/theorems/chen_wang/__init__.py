"""Chen and Wang (1994): k-NN reaches the Bayes risk if k is chosen by leave-one-out error."""
