# The budget of each ablation. There is no DAgger, which full-length chunks would not allow.
extends: crafter-quick
dagger: {rounds: 0}
tokenizer: {steps: 450}
vla: {steps: 150}
