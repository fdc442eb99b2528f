# docker compose -f docker/compose.yaml up cpu     or cuda; the log has the address with its token
x-lab: &lab
  init: true
  ports: ["127.0.0.1:8888:8888"]
  volumes: ["work:/work", "store:/store"]

name: cfrlab
services:
  cpu:
    <<: *lab
    build: { context: .., target: cpu }
  cuda:
    <<: *lab
    build: { context: .., target: cuda }
    profiles: [cuda]
    deploy:
      resources:
        reservations:
          devices: [{ driver: nvidia, count: all, capabilities: [gpu] }]

volumes:
  work:
  store:
