# A lab's own machines. Run `ray up jobs/cluster-lab.yaml` from the checkout's top folder.
# Each machine needs SSH access, Python 3.11 or later and a C++ compiler. See docs/cluster.md.
cluster_name: harray-lab
auth_mode: token

provider:
  type: local
  head_ip: 192.0.2.10 # EDIT
  worker_ips: [192.0.2.11, 192.0.2.12] # EDIT

auth:
  ssh_user: YOUR_USER # EDIT
  # ssh_private_key: ~/.ssh/id_ed25519  # the head needs it to reach the workers

file_mounts:
  ~/harray-node/source: . # your checkout
  ~/harray-node/robocup: ~/robocup # EDIT: the server, the teams and their libraries
rsync_exclude: ["**/.git", "**/.venv", "**/__pycache__", "**/harray-demo"]
rsync_filter: [".gitignore"]

setup_commands:
  - python3 -m venv ~/harray-node/venv && ~/harray-node/venv/bin/pip install ~/harray-node/source
  - ~/harray-node/venv/bin/pip install --force-reinstall --no-deps ~/harray-node/source
  - >-
    grep -q harray-node ~/.profile ||
    echo 'PATH=~/harray-node/venv/bin:~/harray-node/robocup/bin:$PATH' >> ~/.profile

# The dashboard stays on loopback: reach it with `ray dashboard jobs/cluster-lab.yaml`.
head_start_ray_commands:
  - ray stop
  - >-
    ray start --head --port=6379 --dashboard-host=127.0.0.1
    --disable-usage-stats --autoscaling-config=~/ray_bootstrap_config.yaml
worker_start_ray_commands:
  - ray stop
  - ray start --address=$RAY_HEAD_IP:6379
