import jax

# As the commands do on two cores, so that tests cross the same sharded code.
jax.config.update("jax_num_cpu_devices", 2)


def pytest_addoption(parser):
    parser.addoption("--reference-dir", metavar="DIR", help="replay the recordings in DIR, not tests/reference/data")
