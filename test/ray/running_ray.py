"""A Ray of two nodes, for Cluster.connect. It prints its address, and ends with its input."""

import sys

from ray.cluster_utils import Cluster

NODE = {"node_ip_address": "127.0.0.1", "resources": {"TPU": 0}, "num_cpus": 0, "include_log_monitor": False}
CONFIG = {
    "health_check_initial_delay_ms": 0,
    "health_check_period_ms": 250,
    "enable_metrics_collection": False,
    "gcs_rpc_server_reconnect_timeout_s": 5,
    "memory_monitor_refresh_ms": 0,
}

cluster = Cluster()
cluster.add_node(**NODE, include_dashboard=False, no_monitor=True, _system_config=CONFIG)
cluster.add_node(**NODE)
print(f"address={cluster.address}", flush=True)
sys.stdin.read()
