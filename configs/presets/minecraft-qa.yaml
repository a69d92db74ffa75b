# The recipe of the shipped `minecraft` agent, which answers questions and does not play.
world: minecraft
data: {validation: 0.01}
vla: {steps: 800, batch_size: 32, lr: 1.2e-3, save_every: 100, validate_every: 200}
