"""The paper's test of transfer, in ir-sim."""
