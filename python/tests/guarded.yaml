id: cart
drive:
  to: socket
  watchdog_ms: 3000
  max_age_ms: 10000
  full_speed_delay_ms: 60000
  footprint: 0.25
  # With no crawl the base stays at rest until a reading comes.
  obstacles: { from: socket, timeout_ms: 5000, crawl: 0 }
