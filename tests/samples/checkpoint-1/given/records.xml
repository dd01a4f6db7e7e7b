<!DOCTYPE log [<!ENTITY shop 'shop '>]>
<log xmlns='urn:x' xmlns:m='urn:m'>
<e ts="2025-03-03T09:00:00Z"><k>&shop;p</k><m:v>38</m:v></e>
<e ts="2025-03-03T09:00:10Z"><k>&shop;q</k><m:v>93</m:v></e>
<e ts="2025-03-03T09:00:20Z"><k>&shop;p</k><m:v>77</m:v></e>
<e ts="2025-03-03T09:00:30Z"><k>&shop;q</k><m:v>41</m:v></e>
<e ts="2025-03-03T09:00:40Z"><k>&shop;p</k><m:v>58</m:v></e>
<e ts="2025-03-03T09:00:50Z"><k>&shop;q</k><m:v>51</m:v></e>
<e ts="2025-03-03T09:01:00Z"><k>&shop;p</k><m:v>41</m:v></e>
<e ts="2025-03-03T09:01:10Z"><k>&shop;q</k><m:v>52</m:v></e>
<e ts="2025-03-03T09:01:20Z"><k>&shop;p</k><m:v>9</m:v></e>
<e ts="2025-03-03T09:01:30Z"><k>&shop;q</k><m:v>9</m:v></e>
<e ts="2025-03-03T09:01:40Z"><k>&shop;p</k><m:v>41</m:v></e>
<e ts="2025-03-03T09:01:50Z"><k>&shop;q</k><m:v>77</m:v></e>
<e ts="2025-03-03T09:02:00Z"><k>&shop;p</k><m:v>59</m:v></e>
<e ts="2025-03-03T09:02:10Z"><k>&shop;q</k><m:v>15</m:v></e>
</log>
