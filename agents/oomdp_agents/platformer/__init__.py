"""The planner for a player under gravity. All its costs and values are in ticks.

routes    chooses the exit to leave a room by, from the room graph and a `tours` of its prizes
goals     makes that exit, and the room's prizes, the goals of a search
search    is the A* over places and times, whose edges and heuristic are in `costs`
survey    explores the room with nothing moving, for reachability and a better heuristic
planner   runs the search, and follows its plan for as long as that holds
"""
