# Footfall on AWS, for Ray's cluster launcher: a small head, and A100 machines that exist only while there are clips.
# docs/cluster.md says what to put in place of each CHANGE-ME.
cluster_name: footfall
max_workers: 8
idle_timeout_minutes: 5
auth_mode: token

provider:
  type: aws
  region: us-west-2
  cache_stopped_nodes: false

auth:
  ssh_user: ubuntu

head_node_type: head
available_node_types:
  head:
    resources: {CPU: 0}  # it downloads, serves and writes, and runs no clips
    node_config:
      InstanceType: m6i.2xlarge
      <<: &machine
        ImageId: ami-CHANGE-ME
        IamInstanceProfile: {Name: CHANGE-ME}
        # Without a group of your own, the launcher would make one that opens SSH to the world.
        SecurityGroupIds: [sg-CHANGE-ME]
      BlockDeviceMappings:
        - {DeviceName: /dev/sda1, Ebs: {VolumeSize: 2500, VolumeType: gp3}}  # a thousand hours of 720p downloads
  a100:
    min_workers: 0
    max_workers: 8
    resources: {CPU: 96, GPU: 8, "accelerator_type:A100": 1}
    node_config:
      InstanceType: p4d.24xlarge
      <<: *machine
      InstanceMarketOptions: {MarketType: spot}
      BlockDeviceMappings:
        - {DeviceName: /dev/sda1, Ebs: {VolumeSize: 200, VolumeType: gp3}}

file_mounts:
  ~/footfall: .
cluster_synced_files: []
rsync_exclude: [.git, .venv, build, out, pictures]

setup_commands:
  - sudo apt-get update -q && sudo apt-get install -qy make python3-venv
  - make -C ~/footfall setup PROFILE=paper EXTRAS=cluster
  - grep -q footfall/.venv ~/.bashrc || echo 'export PATH=~/footfall/.venv/bin:$PATH' >> ~/.bashrc

# The dashboard, which takes jobs, listens on the head's loopback alone, and is reached over SSH.
head_start_ray_commands:
  - ray stop
  - >-
    ulimit -n 65536; ray start --head --port=6379 --dashboard-host=127.0.0.1 --disable-usage-stats
    --autoscaling-config=~/ray_bootstrap_config.yaml
worker_start_ray_commands:
  - ray stop
  - ulimit -n 65536; ray start --address=$RAY_HEAD_IP:6379 --disable-usage-stats
