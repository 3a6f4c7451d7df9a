name: CI

on: [push, pull_request]

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: actions/setup-java@v4
        with:
          distribution: temurin
          java-version: "17"
      - uses: actions/setup-node@v4
        with:
          node-version: "20"
      - run: .ci/run

  tf-serving:
    runs-on: ubuntu-latest
    env:
      # With this set, the test fails where it would otherwise skip.
      TF_SERVING_IMAGE: tensorflow/serving:2.20.0
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: docker pull "$TF_SERVING_IMAGE"
      - run: make .venv/.development
      - run: .venv/bin/pytest tests/serving/test_real_server.py
