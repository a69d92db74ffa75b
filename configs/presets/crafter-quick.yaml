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
sequence: {ask_back: 0, talk: 0, openings: 0.2}
vla: {steps: 250, lr: 1.0e-3}
eval: {suites: [atomic], episodes: 30}
