# From nothing to an agent that follows atomic instructions, on a laptop.
extends: crafter
collect: {episodes: 500, max_steps: 500}
data: {validation: 0.05}
decoder:
  vision: {blocks: 3}
tokenizer: {steps: 700}
dagger:
  rounds: 1
  episodes: 200
  train: {steps: 400}
vla: {steps: 250}
eval: {suites: [atomic], episodes: 30}
