"""The fleet's roads: regions, zones, corrected limits, street names and map tiles."""
