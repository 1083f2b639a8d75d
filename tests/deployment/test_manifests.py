"""The Kubernetes manifests agree with the daemon. No cluster runs them here."""

import yaml
from harness import ROOT, Daemon, free_port
from wire import start_up_log

DEPLOYMENT = next(yaml.safe_load_all((ROOT / "etc/kubernetes.yaml").read_text()))
POD = DEPLOYMENT["spec"]["template"]["spec"]
CONTAINER = POD["containers"][0]
SETTINGS = {variable["name"]: variable["value"] for variable in CONTAINER["env"]}


def test_the_daemon_takes_the_settings_and_answers_the_probes(tmp_path):
    (tmp_path / "tokens").write_text("a-token-for-the-test\n")
    # The command line wins over the environment, and the harness sets the device and the address.
    local = ["--token-file", tmp_path / "tokens", "--metrics-listen", f"127.0.0.1:{free_port()}"]
    with Daemon("cpu", *local, "--drain-delay=0", env=SETTINGS) as daemon:
        assert "RASTERD_" not in start_up_log(daemon)
        for probe in ["startupProbe", "readinessProbe", "livenessProbe"]:
            assert daemon.request("GET", CONTAINER[probe]["httpGet"]["path"]).status == 200


def test_the_grace_period_outlasts_the_drain():
    drain = int(SETTINGS["RASTERD_DRAIN_DELAY"]) + int(SETTINGS["RASTERD_DRAIN_TIMEOUT"])
    assert POD["terminationGracePeriodSeconds"] > drain
