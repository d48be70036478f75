import os
import secrets

import pytest

os.environ.setdefault("RAY_AUTH_TOKEN", secrets.token_hex(32))

# A lost node is noticed in two seconds, not thirty.
QUICK_TO_NOTICE = {
    "health_check_initial_delay_ms": 1000,
    "health_check_period_ms": 1000,
    "health_check_failure_threshold": 2,
}


@pytest.fixture
def cluster():
    """A real Ray head that runs no clips. A test adds the nodes that it needs, each a set of local processes."""
    from ray.cluster_utils import Cluster

    from footfall.workers.launch import without_api_server

    with without_api_server():
        nodes = Cluster(initialize_head=True, head_node_args={"num_cpus": 0, "_system_config": QUICK_TO_NOTICE})
    yield nodes
    nodes.shutdown()
