"""The Streamlit leaderboard. It reads results, and imports neither torch nor a plugin."""
