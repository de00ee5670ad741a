# A lab's own machines. Run `ray up jobs/cluster-lab.yaml` from the checkout's top folder.
# Each machine needs SSH access, Python 3.14 and a C++ compiler. See docs/cluster.md.
cluster_name: harray-lab
auth_mode: token

provider:
  type: local
  head_ip: 192.0.2.10 # EDIT
  worker_ips: [192.0.2.11, 192.0.2.12] # EDIT

auth:
  ssh_user: YOUR_USER # EDIT
  # ssh_private_key: ~/.ssh/id_ed25519  # the head needs it to reach the workers

# Only the package is sent, since a filter for the rest of the checkout would apply to teams too.
file_mounts:
  ~/harray-node/source/harray: harray
  ~/harray-node/source/pyproject.toml: pyproject.toml
  ~/harray-node/source/README.md: README.md
  ~/harray-node/robocup: ~/robocup # EDIT: the server, the teams and their libraries
rsync_exclude: ["**/__pycache__"]

# Ubuntu 24.04 denies the user namespaces that give each match a network of its own. Without
# sudo this changes nothing, and teams with a fixed port take turns.
initialization_commands:
  - sudo -n sysctl --ignore kernel.apparmor_restrict_unprivileged_userns=0 || true

# Each machine has an environment of its own, since they may share one home. Ray reads ~/.bashrc
# before each command, whichever profile the login shell has read.
setup_commands:
  - >-
    venv=~/harray-node/venv-$(hostname) && python3.14 -m venv $venv &&
    $venv/bin/pip install ~/harray-node/source &&
    $venv/bin/pip install --force-reinstall --no-deps ~/harray-node/source
  - >-
    grep -qs harray-node/venv- ~/.bashrc ||
    echo 'export PATH=~/harray-node/venv-$(hostname)/bin:~/harray-node/robocup/bin:$PATH' >> ~/.bashrc

# The dashboard stays on loopback: reach it with `ray dashboard jobs/cluster-lab.yaml`.
head_start_ray_commands:
  - ray stop
  - >-
    ray start --head --port=6379 --dashboard-host=127.0.0.1
    --disable-usage-stats --autoscaling-config=~/ray_bootstrap_config.yaml
worker_start_ray_commands:
  - ray stop
  - ray start --address=$RAY_HEAD_IP:6379
