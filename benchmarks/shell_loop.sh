#!/bin/bash
# Plays matches as a plain loop does: shell_loop.sh SERVER TEAM PORT COUNT FOLDER [OPTION ...]
server=$1 team=$2 port=$3 count=$4 folder=$5
shift 5
cd "$team" || exit 1
start="./start.sh -h 127.0.0.1 -p $port -P $((port + 2)) -t"
for _ in $(seq "$count"); do
  RCSS_CONF_DIR=$folder "$server" server::auto_mode=true server::synch_mode=true \
    server::nr_extra_halfs=0 server::penalty_shoot_outs=false server::text_logging=false \
    server::port="$port" server::coach_port=$((port + 1)) server::olcoach_port=$((port + 2)) \
    server::game_log_dir="$folder" "$@" &
  sleep 1
  $start Left
  sleep 1
  $start Right
  wait
done
