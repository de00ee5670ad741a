# A head and autoscaling spot workers on AWS. Run `ray up cluster.yaml` from this folder.
# Change the lines marked EDIT first; docs/cluster.md explains them.
cluster_name: harray
auth_mode: token
max_workers: 20
upscaling_speed: 2.0
idle_timeout_minutes: 5

provider:
  type: aws
  region: us-west-2 # EDIT
  cache_stopped_nodes: false # `ray down` then leaves nothing to pay for

auth:
  ssh_user: ubuntu

# To take the server and teams from an image of your own, name it here and drop ~/robocup below.
# docker:
#   image: YOUR_IMAGE
#   container_name: harray

head_node_type: head
available_node_types:
  head:
    resources: {CPU: 0} # the driver runs here, and the work elsewhere
    node_config:
      InstanceType: m7i.xlarge
      ImageId: &image ami-EDIT # Ubuntu 26.04, for its Python 3.14, in your region
      BlockDeviceMappings: &disk
        - {DeviceName: /dev/sda1, Ebs: {VolumeSize: 100, VolumeType: gp3}}
      # Ray's default profile cannot start a worker that has a profile of its own.
      IamInstanceProfile: {Name: harray-head} # EDIT: has the policy in jobs/head-policy.json
  cpu:
    min_workers: 1
    max_workers: 20
    resources: {}
    node_config:
      InstanceType: m7a.4xlarge
      ImageId: *image
      BlockDeviceMappings: *disk
      InstanceMarketOptions: {MarketType: spot}
      IamInstanceProfile: &bucket_access {Name: harray-worker} # EDIT: may use your bucket
  gpu:
    min_workers: 0 # set both to 1 or more to train on GPUs
    max_workers: 0
    resources: {}
    node_config:
      InstanceType: g6.2xlarge
      ImageId: ami-EDIT # Ubuntu 26.04 with NVIDIA's driver
      BlockDeviceMappings: *disk
      InstanceMarketOptions: {MarketType: spot}
      IamInstanceProfile: *bucket_access

# Only the package is sent, since a filter for the rest of the checkout would apply to teams too.
file_mounts:
  ~/harray/harray: harray
  ~/harray/pyproject.toml: pyproject.toml
  ~/harray/README.md: README.md
  ~/robocup: ~/robocup # EDIT: the server, the teams and their libraries, made for the nodes' system
rsync_exclude: ["**/__pycache__"]

# Ubuntu denies the user namespaces that give each match a network of its own.
initialization_commands:
  - >-
    echo kernel.apparmor_restrict_unprivileged_userns=0 | sudo tee /etc/sysctl.d/60-harray.conf &&
    sudo sysctl --ignore --load=/etc/sysctl.d/60-harray.conf

# These replace Ray's defaults, which install a nightly Ray.
setup_commands:
  - sudo apt-get update && sudo apt-get install -y g++ python3-dev python3-venv iputils-ping
  - python3 -m venv ~/venv && ~/venv/bin/pip install ~/harray boto3
  - ~/venv/bin/pip install --force-reinstall --no-deps ~/harray
  - grep -qs venv/bin ~/.bashrc || echo 'export PATH=~/venv/bin:~/robocup/bin:$PATH' >> ~/.bashrc
head_setup_commands: []

# The dashboard stays on loopback: reach it with `ray dashboard cluster.yaml`.
head_start_ray_commands:
  - ray stop
  - >-
    ulimit -n 65536; ray start --head --port=6379 --dashboard-host=127.0.0.1
    --disable-usage-stats --autoscaling-config=~/ray_bootstrap_config.yaml
worker_start_ray_commands:
  - ray stop
  - ulimit -n 65536; ray start --address=$RAY_HEAD_IP:6379
