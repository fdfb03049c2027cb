# A load balancer. The scenario gives it its configuration.
ARG PARENT=base
FROM $PARENT
RUN apt-get update && apt-get install --yes --no-install-recommends haproxy && apt-get clean
