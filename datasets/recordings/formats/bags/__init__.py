"""Bags of ROS 1, ROS 2, RealSense and Orbbec.

The containers are read here record by record, without their own index. So an interrupted recording
opens, no chunk is unpacked past a limit, and a picture is read straight from its place.
"""
