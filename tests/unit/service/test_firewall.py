import pytest
from ansible_collections.gfxfleet.rocm.plugins.module_utils._service.firewall import firewalld_allows, ufw_allows

ZONE = "public (default, active)\n  target: {}\n  services: ssh\n  ports: {}\n  forward-ports:\n  rich rules:\n\t{}\n"
UFW = "Status: active\nDefault: {} (incoming), allow (outgoing)\n\nTo     Action     From\n--     ------     ----\n{}\n"


@pytest.mark.parametrize(
    ("target", "ports", "rule", "service", "allowed"),
    [
        ("default", "", "", "22/tcp", False),
        ("default", "8080/udp 80/tcp", "", "22/tcp", False),
        ("default", "1025-65535/udp 1025-65535/tcp", "", "22/tcp", True),
        ("default", "", "", "8080/tcp", True),
        ("ACCEPT", "", "", "22/tcp", True),
        (
            "default",
            "",
            'rule family="ipv4" source address="10.0.0.0/8" port port="8080" protocol="tcp" accept',
            "",
            True,
        ),
        ("default", "", 'rule port port="8080" protocol="tcp" reject', "", False),
    ],
)
def test_firewalld(target, ports, rule, service, allowed):
    assert firewalld_allows(ZONE.format(target, ports, rule), [f"ssh\n  ports: {service}\n"], 8080) is allowed


@pytest.mark.parametrize(
    ("default", "rules", "allowed"),
    [
        ("deny", "22/tcp     ALLOW IN    Anywhere", False),
        ("deny", "8080/udp     ALLOW IN    Anywhere", False),
        ("deny", "8080     ALLOW IN    10.0.0.0/8", True),
        ("deny", "80,8000:8100/tcp (Web)    ALLOW IN    Anywhere", True),
        ("deny", "Anywhere     ALLOW IN    192.168.1.0/24", True),
        ("allow", "", True),
        ("allow", "8080/tcp     DENY IN    Anywhere", False),
    ],
)
def test_ufw(default, rules, allowed):
    assert ufw_allows(UFW.format(default, rules), 8080) is allowed
