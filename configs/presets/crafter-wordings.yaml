# A short second round for the LM (`train vla --from`), mostly on its first reply to an instruction.
extends: crafter
sequence: {openings: 0.5, ask_back: 0.07}
vla: {steps: 300, lr: 3.0e-4, warmup: 0.05, seed: 1}
