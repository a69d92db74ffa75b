# The sizes and learning rates of OmniJARVIS (arXiv 2407.00114), for 8 large GPUs:
#   launch/deepspeed.sh vla paper --data DATASET --out DIR train.deepspeed=zero3
# The numbers of steps and the tokenizer's batch are ours. It has never been trained here.
world: minecraft
data: {span: 256, drop_idle: true}
chunk: {window: 128, end_early: false}
encoder:
  vision: {kind: efficientnet}
  width: 1024
  layers: 8
  levels: [8, 8, 8, 6, 5]
decoder:
  kind: vpt
  vision: {kind: efficientnet}
  width: 1024
loss: {events: 0.0, intent: 0.0, actions: 0.0, code_dropout: 0.0}
tokenizer: {steps: 100000, batch_size: 16, lr: 4.0e-5, weight_decay: 0.001, save_every: 2000}
lm:
  base: llava-hf/llava-1.5-7b-hf
  image_size: 336
  tuning: full
  token_lr: 1.4e-5
  gradient_checkpointing: true
sequence: {history: 2, caption: true}
vla: {steps: 14000, batch_size: 64, accumulation: 4, lr: 1.4e-5, warmup: 0.03}
