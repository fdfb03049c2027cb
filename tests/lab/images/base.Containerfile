# A bare host: systemd, SSH, Python and a sudo user.
ARG PARENT=sid
FROM $PARENT
COPY controller-ca.crt /usr/local/share/ca-certificates/controller-ca.crt
RUN echo force-unsafe-io > /etc/dpkg/dpkg.cfg.d/lab \
 && echo 'Acquire::Languages "none"; APT::Keep-Downloaded-Packages "false";' > /etc/apt/apt.conf.d/lab \
 && apt-get update \
 && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends \
    systemd systemd-sysv dbus mount passwd procps python3 python3-apt sudo openssh-server ca-certificates curl \
 && apt-get clean \
 && rm -rf /usr/sbin/policy-rc.d /var/lib/apt/lists/* \
 && systemctl mask apt-daily.timer apt-daily-upgrade.timer getty.target \
 && printf '[global]\ncert = /etc/ssl/certs/ca-certificates.crt\n' > /etc/pip.conf
