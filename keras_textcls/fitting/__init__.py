"""What `fit` needs: the training step, optimisers, strategies and safeguards."""
