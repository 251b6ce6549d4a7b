# reins run examples/any-language/robot.yaml, and beside it: python3 examples/any-language/robot.py
id: cart
cameras:
  front: { from: socket }
channels:
  odom: { from: socket }
drive:
  to: socket
  max_linear: 0.5
