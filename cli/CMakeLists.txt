space_room(cli USES planner_report agent_api CLI11::CLI11)
