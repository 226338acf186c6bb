"""Stand-ins for hardware around a real `camop run`, for the tests and the benchmarks."""
