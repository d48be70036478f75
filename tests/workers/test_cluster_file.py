from pathlib import Path

import pytest
import yaml
from ray.autoscaler._private.util import validate_config


@pytest.fixture
def config():
    return yaml.safe_load((Path(__file__).parents[2] / "cluster.yaml").read_text())


def test_ray_accepts_the_cluster_file(config):
    validate_config(config)

    with pytest.raises(Exception, match="max_worker"):
        validate_config(config | {"max_worker": 1})


def test_no_port_is_open_to_the_world(config):
    # For a node type with no group, the launcher opens SSH to 0.0.0.0/0.
    assert all(kind["node_config"]["SecurityGroupIds"] for kind in config["available_node_types"].values())
    assert "--dashboard-host=127.0.0.1" in config["head_start_ray_commands"][-1]
    assert config["auth_mode"] == "token"
