"""The plain way: the same images, the Docker SDK, hosts in order, 2 s timers, and a look once a second."""

import secrets
import time
from contextlib import contextmanager

import docker

from containers.images.catalog import DEFAULT_VERSION, htcondor_recipe, member_recipe, samba_recipe
from containers.shipped import shipped_config

CONFIG = """
CONDOR_HOST = cm.pool.test
UID_DOMAIN = pool.test
TRUST_DOMAIN = pool.test
TRUST_UID_DOMAIN = true
NEGOTIATOR_INTERVAL = 2
NEGOTIATOR_MIN_INTERVAL = 2
NEGOTIATOR_CYCLE_DELAY = 2
SCHEDD_INTERVAL = 2
SCHEDD_MIN_INTERVAL = 2
UPDATE_INTERVAL = 2
POLLING_INTERVAL = 2
"""
START_CONDOR = """
echo "$CONFIG" > /etc/condor/config.d/50-pool
install -d -o condor /var/spool/condor /var/lib/condor/execute /run/condor /var/lock/condor
(umask 077; mkdir -p /etc/condor/passwords.d /etc/condor/tokens.d; echo $SECRET > /etc/condor/passwords.d/POOL
 condor_token_create -identity condor@pool.test > /etc/condor/tokens.d/pool)
condor_master
"""
START_CONTROLLER = """
rm -rf /etc/samba/smb.conf /var/lib/samba/private/* /var/lib/samba/sysvol/*
samba-tool domain provision --realm=POOL.TEST --domain=POOL --server-role=dc --adminpass=$SECRET \
    --option=acl_xattr:security_acl_name=user.NTACL
sed -i '/dns forwarder/d' /etc/samba/smb.conf
samba-tool user add alice $SECRET
samba
"""
JOIN = """
echo "$SMB" > /etc/samba/smb.conf; echo "$KRB5" > /etc/krb5.conf
sed -i -E 's/^(passwd|group):.*/& winbind/' /etc/nsswitch.conf
net ads join --no-dns-updates -S dc1.pool.test -U Administrator%$SECRET
winbindd
"""
SUBMIT = (
    "cd /tmp; printf 'executable = /bin/true\\nlog = job.log\\nqueue\\n' | runuser -u alice condor_submit"
)


def run(host, script, **variables):
    status, output = host.exec_run(["sh", "-ec", script], environment=variables)
    assert status == 0, output


def poll(host, script):
    for _ in range(600):
        if host.exec_run(["sh", "-c", script]).exit_code == 0:
            return
        time.sleep(1)
    raise TimeoutError(script)


@contextmanager
def plain_pool(execute=1, domain=False):
    client, secret, hosts = docker.from_env(), f"Aa1{secrets.token_hex(8)}", {}
    options = {"com.docker.network.bridge.inhibit_ipv4": "true"}
    network = client.networks.create(f"plain-{secrets.token_hex(4)}", internal=True, options=options)

    def start(name, recipe):
        hostname = f"{name}.pool.test"
        hosts[name] = client.containers.run(
            recipe.tag,
            ["sleep", "1800"],
            detach=True,
            hostname=hostname,
            network=network.name,
            networking_config={network.name: client.api.create_endpoint_config(aliases=[hostname])},
            dns=["127.0.0.1"],  # No name leaves the network.
        )
        return hosts[name]

    try:
        if domain:
            run(start("dc1", samba_recipe()), START_CONTROLLER, SECRET=secret)
            poll(hosts["dc1"], "ss -ltn | grep ':445 ' && ss -ltn | grep ':389 '")
        roles = {"cm": "COLLECTOR NEGOTIATOR", "ap": "SCHEDD"} | {f"ep{n}": "STARTD" for n in range(execute)}
        for name, daemons in roles.items():
            host = start(name, (member_recipe if domain else htcondor_recipe)(DEFAULT_VERSION))
            if domain:
                smb = shipped_config("member-smb", controllers="dc1.pool.test")
                run(
                    host,
                    JOIN,
                    SECRET=secret,
                    SMB=smb,
                    KRB5=shipped_config("krb5", kdc_lines="kdc = dc1.pool.test"),
                )
                poll(host, "id alice")
            else:
                run(host, "useradd alice")
            run(host, START_CONDOR, SECRET=secret, CONFIG=f"{CONFIG}DAEMON_LIST = MASTER {daemons}")
        poll(
            hosts["cm"],
            f"[ $(condor_status -af Name | wc -l) = {execute} ] && condor_status -schedd | grep ap",
        )
        yield hosts
    finally:
        for host in hosts.values():
            host.remove(force=True)
        network.remove()


def run_one_job(hosts):
    run(hosts["ap"], SUBMIT)
    poll(hosts["ap"], "grep 'Normal termination' /tmp/job.log")
