-- Prints the sample of each note in a session's first MIDI source: SESSION_FOLDER
AudioEngine:set_backend("JACK", "", "")
local session = load_session(arg[1], "take")
local region = session:route_by_name("rec"):to_track():playlist():region_list():table()[1]
for note in ARDOUR.LuaAPI.note_list(region:to_midiregion():midi_source(0):model()):iter() do
  print("sample", Temporal.TempoMap.read():sample_at_beats(note:time()))
end
close_session()
