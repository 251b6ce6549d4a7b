id: cart
drive:
  to: socket
  footprint: 0.25
  # With no crawl the base stays at rest until a reading comes.
  obstacles: { from: socket, timeout_ms: 5000, crawl: 0 }
