"""A broker that demands TLS, a client certificate and a password."""

import subprocess

import pytest
from kafka_cluster import Deployment, Kafka, free_port

from rehear_streams.errors import StoreError
from rehear_streams.kafka.broker import Broker
from rehear_streams.kafka.settings import KafkaSettings

LOGIN = "org.apache.kafka.common.security.plain.PlainLoginModule"


@pytest.fixture(scope="module")
def guarded(needs, tmp_path_factory):
    """The broker, and the variables that open its guarded listener."""
    needs("java", "mvn", "openssl")
    kafka, port, controller = Kafka(tmp_path_factory.mktemp("guarded")), free_port(), free_port()
    key, certificate, both = (kafka.folder / name for name in ("key", "certificate", "both"))
    subprocess.run(
        [
            *("openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-days", "2"),
            *("-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1"),
            *("-keyout", key, "-out", certificate),
        ],
        check=True,
        capture_output=True,
    )
    both.write_text(key.read_text() + certificate.read_text())
    (kafka.folder / "extra.properties").write_text(f"""
listeners=PLAINTEXT://{kafka.address},SASL_SSL://127.0.0.1:{port},CONTROLLER://127.0.0.1:{controller}
controller.quorum.voters=1@127.0.0.1:{controller}
listener.security.protocol.map=PLAINTEXT:PLAINTEXT,SASL_SSL:SASL_SSL,CONTROLLER:PLAINTEXT
sasl.enabled.mechanisms=PLAIN
listener.name.sasl_ssl.plain.sasl.jaas.config={LOGIN} required user_rehear="open sesame";
listener.name.sasl_ssl.ssl.client.auth=required
ssl.keystore.type=PEM
ssl.keystore.location={both}
ssl.truststore.type=PEM
ssl.truststore.location={certificate}
""")
    with kafka:
        yield {
            "REHEAR_KAFKA": f"127.0.0.1:{port}",
            "REHEAR_KAFKA_CA_FILE": str(certificate),
            "REHEAR_KAFKA_CERT_FILE": str(certificate),
            "REHEAR_KAFKA_KEY_FILE": str(key),
            "REHEAR_KAFKA_USERNAME": "rehear",
            "REHEAR_KAFKA_PASSWORD": "open sesame",
        }


@pytest.fixture
def variables(guarded, monkeypatch):
    for name, value in guarded.items():
        monkeypatch.setenv(name, value)
    return guarded


def test_a_worker_and_a_service_run_over_sasl_and_tls(variables, tmp_path):
    with Deployment(variables["REHEAR_KAFKA"], tmp_path, partitions=1) as deployment:
        worker, service = deployment.worker(), deployment.service().ready()
        deployment.publish([{"space": "s", "text": "I keep bees."}])
        worker.joined()
        service.call("sync", timeout=60)
        assert "I keep bees." in service.call("brief", space="s")["text"]


@pytest.mark.parametrize(
    "changes",
    [{"PASSWORD": "open barley"}, {"CA_FILE": ""}, {"CERT_FILE": "", "KEY_FILE": ""}],
    ids=["a wrong password", "an untrusted broker", "no client certificate"],
)
def test_a_failed_login_is_an_error_that_shows_no_password(variables, monkeypatch, changes):
    for name, value in changes.items():
        monkeypatch.setenv(f"REHEAR_KAFKA_{name}", value)
    with pytest.raises(StoreError, match="TLS and SASL settings") as raised:
        Broker(KafkaSettings.load())
    assert "open " not in str(raised.value)
