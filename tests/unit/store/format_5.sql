-- What format 5 added to the samples before it.
PRAGMA user_version = 5;
CREATE TABLE statement (target TEXT NOT NULL, id TEXT NOT NULL, record TEXT NOT NULL, PRIMARY KEY (target, id));
INSERT INTO statement VALUES ('default', '00000000000000ff-10', '{"report":"{\"buffer_budget\":86,\"witness\":{},\"worst\":{\"params\":[\"7\"]}}","hiding":{"columns":[],"all":false},"status":"violated","proven":true,"tables":[16400],"severity":{"worst":900.0,"mean":12.5,"growth":"owner"},"known":{"worst":800.0,"mean":null,"growth":"owner"},"accepted":{"reason":"a report","until":5000},"is_from_the_start":true,"audited_at":1000,"seen_at":2000,"hurts_since":500,"total":{"calls":9,"rows":8,"buffers":700,"seconds":0.5,"since":100},"recent":null,"record_is_outdated":true,"was_misled":false}');
