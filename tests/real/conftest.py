def pytest_addoption(parser):
    parser.addoption("--storm", type=int, default=12, help="messages in a round of the storm test")
    parser.addoption("--storm-seed", type=int, default=1, help="another seed gives another round")
